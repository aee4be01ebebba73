# Needs the Prometheus Operator and KEDA.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [service-monitor.yaml, rules.yaml, scaling.yaml]
