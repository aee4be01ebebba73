apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: earlyrisk
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: earlyrisk } # the shadow's Service too
  endpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # Rules and dashboards tell deployments apart by job: <namespace>/<service>.
        - sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_service_name]
          separator: /
          targetLabel: job
