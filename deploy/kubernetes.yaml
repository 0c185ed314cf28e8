# Two replicas on one S3 bucket, for Kubernetes 1.27 or later. Before applying it:
#   1. Push the image that deploy/Dockerfile builds, and set `image` and `--store` below.
#   2. kubectl create secret generic wordladder-s3 --from-env-file=s3.env   # AWS_REGION and the keys
#   3. kubectl create secret generic wordladder-tokens --from-file=admin --from-file=read
# For a shared volume in place of the bucket, mount it at /data, drop `--store` and `envFrom`, and make
# the folder `lists` in it once, for user 10001. A replica that does not find that folder exits.
# For TLS in the pod, mount a certificate, add --tls-cert and --tls-key, and drop `appProtocol`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wordladder
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app: wordladder
  template:
    metadata:
      labels:
        app: wordladder
    spec:
      # Service links would add WORDLADDER_* variables, which is where the server reads its flags.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # preStop's 5 s and the drain's 20 s, with 15 s to spare.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: wordladder
          image: wordladder:0.2.0
          args:
            - serve
            # On Linux, [::] takes IPv4 as well. Use 0.0.0.0 on nodes whose kernel has no IPv6.
            - "--listen=[::]:50051"
            - "--metrics-listen=[::]:9090"
            - --store=s3://BUCKET/lists
            - --admin-token-file=/tokens/admin
            - --read-token-file=/tokens/read
            - --log-format=json
            - --drain-timeout=20s
            # One for each CPU requested. The limit is higher, for the threads that do the I/O.
            - --workers=2
          envFrom:
            - secretRef:
                name: wordladder-s3
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9090
          resources:
            # --max-memory defaults to half of the limit.
            limits:
              cpu: "4"
              memory: 4Gi
            requests:
              cpu: "2"
              memory: 4Gi
          # The probes use the metrics port, which is plain HTTP even if the gRPC port has TLS or demands
          # client certificates. A replica is live at once, and ready when its lists have loaded. One
          # that cannot list the bucket never gets ready, which stops a bad rollout.
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          lifecycle:
            # SIGTERM closes the port at once, so first let the Service stop using it.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tokens
              mountPath: /tokens
              readOnly: true
      volumes:
        - name: tokens
          secret:
            secretName: wordladder-tokens
---
# This balances connections, not calls: a client that wants both replicas opens several.
apiVersion: v1
kind: Service
metadata:
  name: wordladder
spec:
  selector:
    app: wordladder
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wordladder
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: wordladder
