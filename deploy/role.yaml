# All that `goal dispatch` needs, in the namespace where its Jobs run. The workers need nothing.
# Whoever can create Jobs can read that namespace's Secrets through them, so give them a namespace of their own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: goal-dispatcher
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: goal-dispatcher
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: goal-dispatcher
subjects:
  - kind: ServiceAccount
    name: goal-dispatcher
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: goal-dispatcher
