version: 2

models:
  - name: customers
    description: Made-up customers. One campaign's name was never filled in, so its channel is a template's placeholder.
    columns:
      - name: customer_id
        config:
          meta:
            chaid: {role: key}
      - name: plan
        config:
          meta:
            chaid: {kind: [starter, plus, pro]}
      - name: months
        config:
          meta:
            chaid: {bins: [6, 12, 24, 36]}
      - name: churned
        config:
          meta:
            chaid: {role: target}
