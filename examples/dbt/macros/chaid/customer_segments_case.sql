{# Written by chaid-sql. To change it, write the tree again. #}
{% macro customer_segments_case() -%}
CASE
  WHEN "channel" = 'referral' THEN CASE
    WHEN "months" <= 12 THEN 4
    ELSE 5
  END
  WHEN "channel" = '{{ '{{' }}promo}}' THEN CASE
    WHEN "plan" = 'starter' THEN 8
    ELSE 9
  END
  ELSE CASE
    WHEN "months" <= 12 THEN 6
    ELSE 7
  END
END
{%- endmacro %}
