apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, workers.yaml, network-policy.yaml]
labels:
  - pairs: { app.kubernetes.io/name: earlyrisk }
    includeTemplates: true
configMapGenerator:
  - name: earlyrisk
    literals: [EARLYRISK_NAMESPACE=earlyrisk, EARLYRISK_TIMEZONE=UTC]
