# Your own Kafka and Redis, over TLS. Replace each example.org, and the network in the last patch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: earlyrisk
resources: [../base]
components: [../monitoring]
images:
  - { name: earlyrisk, newName: example.org/earlyrisk, newTag: live }
configMapGenerator:
  - name: earlyrisk
    behavior: merge
    literals:
      - EARLYRISK_CONSENT=opt-in
      - EARLYRISK_KAFKA=kafka.example.org:9093
      - EARLYRISK_KAFKA_PROTOCOL=SASL_SSL
      - EARLYRISK_KAFKA_MECHANISM=SCRAM-SHA-512
      - EARLYRISK_KAFKA_USERNAME=earlyrisk
      - EARLYRISK_KAFKA_PASSWORD_FILE=/secrets/kafka-password
      - EARLYRISK_KAFKA_CA_FILE=/secrets/ca.pem
      - EARLYRISK_REDIS=rediss://redis.example.org:6380?ssl_ca_certs=/secrets/ca.pem
      - EARLYRISK_REDIS_PASSWORD_FILE=/secrets/redis-password
patches:
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/volumes/-
        value: { name: secrets, secret: { secretName: earlyrisk, defaultMode: 288 } } # 0440
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: secrets, mountPath: /secrets, readOnly: true }
  - target: { kind: NetworkPolicy }
    patch: |
      - op: add
        path: /spec/egress/-
        value:
          to: [{ ipBlock: { cidr: 10.0.0.0/8 } }]
          ports: [{ port: 9093 }, { port: 6380 }]
