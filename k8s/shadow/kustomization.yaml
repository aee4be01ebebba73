# A candidate model beside production, with production's servers and secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../production]
nameSuffix: -shadow
labels:
  - pairs: { app.kubernetes.io/component: shadow }
    includeSelectors: true
configMapGenerator:
  - name: earlyrisk
    behavior: merge
    literals: [EARLYRISK_SHADOW=true]
images:
  - { name: example.org/earlyrisk, newTag: candidate }
patches:
  # These are production's alone, so deleting the shadow leaves them.
  - target: { kind: Namespace|PodDisruptionBudget|PrometheusRule|ScaledObject|ServiceMonitor }
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata: { name: any }
