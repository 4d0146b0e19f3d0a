apiVersion: v2
name: quorate-member
description: Prepares a member cluster for a Quorate that runs on its hub
version: 0.1.0
appVersion: 0.1.0
