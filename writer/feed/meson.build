libraries += dependency('libxml-2.0', version: '>= 2.9', include_type: 'system')
sources += files(
  'date.c',
  'document.c',
  'entries.c',
  'feed.c',
  'json_feed.c',
  'xml.c',
  'xml_feed.c',
  'xml_parse.c',
)
