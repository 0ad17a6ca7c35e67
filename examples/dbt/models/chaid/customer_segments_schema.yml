# Written by chaid-sql. To change it, write the tree again.
version: 2
models:
- name: customer_segments
  description: Each row with its segment, from a tree that explains churned by channel, plan, months.
  columns:
  - name: chaid_node
    description: The row's segment. customer_segments_rules describes each.
    data_tests:
    - not_null
    - accepted_values:
        name: customer_segments_known_nodes
        arguments:
          values:
          - 4
          - 5
          - 6
          - 7
          - 8
          - 9
          quote: false
  - name: chaid_prediction
    description: The segment's predicted class of churned.
  - name: chaid_probability_false
    description: The segment's probability that churned = False.
  - name: chaid_probability_true
    description: The segment's probability that churned = True.
seeds:
- name: customer_segments_rules
  description: A row for each segment of customer_segments.
  config:
    column_types:
      chaid_node: BIGINT
      segment_name: TEXT
      segment_rule: TEXT
      training_n: BIGINT
      training_share: DOUBLE
      training_rate: DOUBLE
      training_lift: DOUBLE
      predicted_class: TEXT
    delimiter: ','
  columns:
  - name: chaid_node
    description: The segment's node in the tree.
    data_tests:
    - not_null
    - unique
  - name: segment_name
    description: The segment's name, if it has one.
  - name: segment_rule
    description: Who is in the segment.
  - name: training_n
    description: Its cases in training.
  - name: training_share
    description: Its share of the training cases, by any weights.
  - name: training_rate
    description: Its rate of churned = True in training.
  - name: training_lift
    description: That figure as a multiple of the overall one, where that has a meaning.
  - name: predicted_class
    description: The class that it predicts, as text.
macros:
- name: customer_segments_case
  description: The CASE expression behind chaid_node in customer_segments.
