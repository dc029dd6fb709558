sources += files(
  'bounds.c',
  'chunk_reader.c',
  'column_writer.c',
  'file_schema.c',
  'packed.c',
  'page_values.c',
  'parquet_reader.c',
  'parquet_writer.c',
  'thrift.c',
)
