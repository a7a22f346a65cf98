apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [deployment.yaml, service.yaml, autoscaler.yaml]
components: [../pod]

labels:
  - pairs: {app.kubernetes.io/name: skycensus, app.kubernetes.io/component: serve}
    includeSelectors: true
