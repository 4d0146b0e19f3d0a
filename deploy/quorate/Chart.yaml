apiVersion: v2
name: quorate
description: One capacity quota, shared by every autoscaler in a Kubernetes fleet
version: 0.1.0
appVersion: 0.1.0
# For a webhook's matchConditions, and the sleep before a pod stops.
kubeVersion: ">=1.30.0-0"
