apiVersion: v2
name: joust
description: Deploys chat models, and rates them in blind battles
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
