# For docker-compose.yml, where a service's name resolves to all of its containers.
# Rules and dashboards add workers up by job: give each namespace a job of its own, and its shadow
# one that ends in "shadow".
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: earlyrisk
    dns_sd_configs:
      - { names: [worker], type: A, port: 9464, refresh_interval: 10s }
  - job_name: earlyrisk-shadow
    dns_sd_configs:
      - { names: [shadow], type: A, port: 9464, refresh_interval: 10s }
