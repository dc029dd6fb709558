harness = declare_dependency(
  link_with: static_library('harness', 'harness.c', include_directories: root,
    dependencies: [dependency('check'), layer['base']]),
  dependencies: dependency('check'),
)

# Each folder becomes one test program per file. It sets `under_test` to a layer, lists its
# programs in `suites`, and may add shared `fixtures`.
foreach area : ['base', 'auth', 'catalog', 'metadata', 'manifest', 'parquet', 'scan', 's3', 'feed', 'writer']
  under_test = 'base'
  suites = []
  fixtures = []
  subdir(area)
  foreach suite : suites
    name = area + '-' + suite
    program = executable(name, area / 'test_' + suite + '.c', fixtures,
      dependencies: [harness, layer[under_test]])
    test(name, program, protocol: 'tap', timeout: 300, workdir: meson.project_source_root(),
      env: ['G_SLICE=always-malloc', 'G_DEBUG=fatal-warnings'])
  endforeach
endforeach
