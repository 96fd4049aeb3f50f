<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ base or "urn:hindcast:accuracy" }}</id>
  <title>Synthetic audience accuracy{{ " (simulated)" if simulated }}</title>
  {% if headline %}<subtitle>{{ headline.verdict }}</subtitle>{% endif %}
  <updated>{{ updated.isoformat() }}</updated>
  <author><name>Hindcast</name></author>
  <link rel="self" href="{{ base }}feed.xml"/>
  <link href="{{ base }}index.html"/>
  {% for audience, point, conclusion in entries %}
    <entry>
      <id>urn:hindcast:run:{{ point.run_id }}</id>
      <title>\
        {{ audience }} as of {{ point.as_of | day }}: NDAM {{ point.ndam | score }}\
        {{ " (%s)" | format(wording.leakage_label(conclusion)) if not conclusion.leakage_safe }}\
        {{ " (simulated)" if simulated }}\
      </title>
      <updated>{{ point.measured_at.isoformat() }}</updated>
      <link href="{{ base }}runs/{{ point.run_id }}.html"/>
      <link rel="enclosure" type="application/json" href="{{ base }}runs/{{ point.run_id }}.json"/>
      <category term="{{ point.occasion }}"/>
      <summary>\
        {{ verdict_wording.labelled_verdict(conclusion) }} \
        {{ verdict_wording.evidence(conclusion) }} In this window, its coverage is \
        {{ point.coverage | percent }} of \
        {{ point.questions | counted("question") }} on {{ point.test_reviews | count }} held-out \
        reviews, and the noise limit is {{ point.noise_limit | score }}.\
      </summary>
    </entry>
  {% endfor %}
</feed>
