apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Otherwise a Service named skycensus sets SKYCENSUS_PORT to a URL, and the service cannot start.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: skycensus
          env:
            - {name: SKYCENSUS_CONFIG, value: /data/skycensus.toml}
          envFrom:
            # SKYCENSUS_STORE, and the AWS_ variables.
            - secretRef: {name: skycensus-store}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: skycensus-data, readOnly: true}
        # Remote imagery is downloaded here if its server does not support range requests.
        - name: tmp
          emptyDir: {sizeLimit: 10Gi}
