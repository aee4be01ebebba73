# Only Prometheus may call a worker, and a worker may call only DNS. Overlays add Kafka and Redis.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: earlyrisk
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: worker }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
      ports: [{ port: metrics }]
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
