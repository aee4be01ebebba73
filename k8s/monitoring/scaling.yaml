# Lag comes from Prometheus, since the consumer group's name changes with the model.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: earlyrisk
spec:
  scaleTargetRef: { name: earlyrisk }
  minReplicaCount: 2
  maxReplicaCount: 6 # no more than the posts topic's partitions
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # each change is a rebalance, and a new pod compiles before it helps
        scaleUp: { stabilizationWindowSeconds: 120 }
        scaleDown: { stabilizationWindowSeconds: 900 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        query: sum(max by (partition) (earlyrisk_lag{job="earlyrisk/earlyrisk"}))
        threshold: "500000" # offsets for each worker
