apiVersion: apps/v1
kind: Deployment
metadata:
  name: skycensus
spec:
  template:
    spec:
      # Longer than --drain plus the request timeout.
      terminationGracePeriodSeconds: 310
      containers:
        - name: skycensus
          image: skycensus
          args: [serve, --key-file=/keys/keys.txt, --log-format=json, --drain=5]
          ports:
            - {name: http, containerPort: 8080}
          # Allows ten minutes to load boundaries, totals and imagery headers.
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # The CPU limit sets the thread count. Memory covers the cache (512 MB), requests (1 GB), job results
          # (1 GB) and boundaries.
          resources:
            requests: {cpu: 2, memory: 3Gi}
            limits: {cpu: 2, memory: 3Gi}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: skycensus-keys}
