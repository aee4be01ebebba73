# Everything in one namespace, with no operator, password or TLS. Not for real people's posts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: earlyrisk-dev
resources: [../base, kafka.yaml, redis.yaml, network-policy.yaml]
images:
  - { name: earlyrisk, newTag: dev }
configMapGenerator:
  - name: earlyrisk
    behavior: merge
    literals: ["EARLYRISK_KAFKA=kafka:9092", "EARLYRISK_REDIS=redis://redis:6379"]
