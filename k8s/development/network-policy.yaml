# Pods of this namespace may reach each other, and nothing else may reach Kafka or Redis.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: within-namespace
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ podSelector: {} }]
  egress:
    - to: [{ podSelector: {} }]
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
