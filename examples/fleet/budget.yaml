# The H100s of the production clusters may cost $500 an hour, at the made-up ../prices.yaml.
apiVersion: quorate.dev/v1alpha1
kind: FleetQuota
metadata:
  name: budget
spec:
  clusters:
    selector:
      matchLabels: { env: prod }
  selector:
    matchLabels: { gpu: h100 }
  limits:
    resources: { quorate.dev/hourly-cost: 500 }
