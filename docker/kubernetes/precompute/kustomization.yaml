apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [job.yaml]
components: [../pod]

labels:
  - pairs: {app.kubernetes.io/name: skycensus, app.kubernetes.io/component: precompute}
    includeTemplates: true

# Sets N in --shard to spec.completions. If they differed, some blocks would not be computed.
replacements:
  - source: {kind: Job, fieldPath: spec.completions}
    targets:
      - select: {kind: Job}
        fieldPaths: [spec.template.spec.containers.0.args.1]
        options: {delimiter: /, index: 1}
