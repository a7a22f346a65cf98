# Settings shared by the Deployment and the precompute Job, so that both use the same image, sources and cell store.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

images:
  - name: skycensus
    newName: registry.example.org/skycensus
    newTag: latest

patches:
  - path: pod.yaml
    target:
      kind: Deployment|Job

# For the CUDA image:
# components: [../cuda]
