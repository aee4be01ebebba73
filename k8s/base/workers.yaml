apiVersion: apps/v1
kind: Deployment
metadata:
  name: earlyrisk
spec:
  # Not a rolling update: an old pod that the new model displaces would be restarted, and take its
  # partitions back. Posts wait in Kafka meanwhile.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20 # on SIGTERM a worker commits and leaves within 5 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: worker }
      containers:
        - name: worker
          image: earlyrisk
          args: [worker]
          envFrom:
            - configMapRef: { name: earlyrisk }
          ports:
            - { name: metrics, containerPort: 9464 }
          # /healthz answers while kernels compile and during an outage, which no restart would end.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 768Mi }
            limits: { memory: 1536Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /cache, subPath: kernels }
            - { name: scratch, mountPath: /tmp, subPath: tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 512Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: earlyrisk
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a stalled worker's metrics matter most
  selector: { app.kubernetes.io/component: worker }
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: earlyrisk
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a Redis outage would block every node's drain
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
