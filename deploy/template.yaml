# An example for `goal dispatch --template`. The first container is the worker: dispatch gives it its image and its
# command. Make the Secret first:
#
#   kubectl create secret generic goal-worker --from-env-file=FILE
#
# FILE holds GIT_TOKEN, which must be allowed to push, and the agent's key, such as ANTHROPIC_API_KEY.
apiVersion: batch/v1
kind: Job
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 14400
  template:
    spec:
      # Time for a worker that is told to stop to push its unfinished work.
      terminationGracePeriodSeconds: 60
      containers:
        - name: goal
          envFrom:
            - secretRef:
                name: goal-worker
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 4Gi
