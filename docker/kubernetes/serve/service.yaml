apiVersion: v1
kind: Service
metadata:
  name: skycensus
spec:
  # A job's state is held only by the replica that accepted it.
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 80, targetPort: http}
