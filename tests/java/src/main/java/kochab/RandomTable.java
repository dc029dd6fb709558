package kochab;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;
import org.apache.iceberg.util.UnicodeUtil;

/** A table with a random history. Only its manifests exist; the files that they name do not. */
final class RandomTable {
  final Table table;
  final List<Integer> partitionSources = new ArrayList<>();
  final Set<Integer> identitySources = new HashSet<>();
  private final RandomValues values;
  private final int version;
  private final List<DataFile> live = new ArrayList<>();
  private final Set<String> withVector = new HashSet<>();
  private int names;

  RandomTable(Catalog catalog, TableIdentifier name, int version, RandomValues values) {
    this.values = values;
    this.version = version;
    Map<String, String> properties =
        Map.of("format-version", "" + version, "commit.manifest.min-count-to-merge", "4");
    table = catalog.createTable(name, schema(version), PartitionSpec.unpartitioned(), properties);
    append();
    for (int round = 0; round < 3; round++) {
      changeSpec();
      append();
      addDeletes();
      changeSchema();
      append();
      table.newDelete().deleteFile(live.remove(values.random().nextInt(live.size()))).commit();
    }
    addDeletes();
  }

  private static Schema schema(int version) {
    String names = "boolean int long float double decimal(5,2) date time timestamp timestamptz";
    names += " string string uuid fixed[3] binary" + (version < 3 ? "" : " timestamptz_ns");
    List<Types.NestedField> fields = new ArrayList<>();
    fields.add(required(1, "key", Types.LongType.get()));
    for (String type : names.split(" ")) {
      int id = fields.size() + 1;
      fields.add(optional(id, "c" + id, Types.fromPrimitiveString(type)));
    }
    fields.add(
        optional(50, "nest", Types.StructType.of(optional(51, "n", Types.IntegerType.get()))));
    return new Schema(fields);
  }

  private void changeSpec() {
    var update = table.updateSpec();
    for (PartitionField field : table.spec().fields()) {
      if (!field.transform().isVoid() && values.oneIn(2)) {
        update.removeField(field.name());
      }
    }
    for (int count = 0; count < 2; count++) {
      Types.NestedField field = values.pick(RandomValues.leaves(table.schema()));
      Transform<?, ?> transform = values.transform(field.type());
      /* Java writes a fixed partition value with a length before it, which is not valid Avro. */
      boolean unreadable = transform.isIdentity() && field.type().typeId() == Type.TypeID.FIXED;
      if (!unreadable && !partitionSources.contains(field.fieldId())) {
        String column = table.schema().findColumnName(field.fieldId());
        update.addField("p" + names++, Expressions.transform(column, transform));
        partitionSources.add(field.fieldId());
        if (transform.isIdentity()) {
          identitySources.add(field.fieldId());
        }
      }
    }
    update.commit();
  }

  private void changeSchema() {
    var update = table.updateSchema().addColumn("new" + names++, Types.IntegerType.get());
    for (Types.NestedField field : RandomValues.leaves(table.schema())) {
      String name = table.schema().findColumnName(field.fieldId());
      Type.PrimitiveType wider =
          switch (field.type().typeId()) {
            case INTEGER -> Types.LongType.get();
            case FLOAT -> Types.DoubleType.get();
            case DECIMAL -> Types.DecimalType.of(30, 2);
            default -> null;
          };
      boolean spare = name.startsWith("c") && !partitionSources.contains(field.fieldId());
      if (wider != null && values.oneIn(3)) {
        update.updateColumn(name, wider);
      } else if (spare && values.oneIn(15)) {
        update.deleteColumn(name);
      } else if (values.oneIn(15)) {
        update.renameColumn(name, "Renamed" + names++);
      }
    }
    update.commit();
  }

  private Object cell(Types.NestedField field, int step) {
    if (field.isOptional() && values.oneIn(8)) {
      return null;
    }
    /* A NaN partition cannot be sent to Java. */
    if (RandomValues.isReal(field.type())
        && !partitionSources.contains(field.fieldId())
        && values.oneIn(6)) {
      return field.type().typeId() == Type.TypeID.FLOAT ? (Object) Float.NaN : (Object) Double.NaN;
    }
    return RandomValues.value(field.type(), step);
  }

  /** The values of each column in a file's rows. Partition sources have one value. */
  private Map<Integer, List<Object>> rows(int count, int near) {
    Map<Integer, List<Object>> columns = new HashMap<>();
    for (Types.NestedField field : RandomValues.leaves(table.schema())) {
      boolean source = !table.spec().getFieldsBySourceId(field.fieldId()).isEmpty();
      int centre = source ? near : values.step();
      List<Object> cells = new ArrayList<>();
      for (int row = 0; row < count; row++) {
        int step = centre + values.random().nextInt(-1, 2);
        cells.add(source && row > 0 ? cells.get(0) : cell(field, step));
      }
      columns.put(field.fieldId(), cells);
    }
    return columns;
  }

  @SuppressWarnings("unchecked")
  private StructLike partitionOf(Map<Integer, List<Object>> rows) {
    var partition = new PartitionData(table.spec().partitionType());
    int position = 0;
    for (PartitionField field : table.spec().fields()) {
      var transform = (Transform<Object, Object>) field.transform();
      Object source = rows.get(field.sourceId()).get(0);
      Object value = transform.bind(table.schema().findType(field.sourceId())).apply(source);
      partition.set(position++, value);
    }
    return partition;
  }

  /** Each column has no statistics, only counts, truncated bounds or whole ones. */
  private Metrics metricsOf(Map<Integer, List<Object>> rows, long count) {
    Map<Integer, Long> counts = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    Map<Integer, Long> nans = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    for (Types.NestedField field : RandomValues.leaves(table.schema())) {
      int id = field.fieldId();
      List<Object> cells = rows.get(id);
      if (values.oneIn(partitionSources.contains(id) ? 2 : 10)) {
        continue;
      }
      counts.put(id, count);
      nulls.put(id, cells.stream().filter(cell -> cell == null).count());
      if (RandomValues.isReal(field.type())) {
        nans.put(id, cells.stream().filter(NaNUtil::isNaN).count());
      }
      List<Object> sorted =
          cells.stream()
              .filter(cell -> cell != null && !NaNUtil.isNaN(cell))
              .sorted(Comparators.forType(field.type().asPrimitiveType()))
              .toList();
      if (sorted.isEmpty() || values.oneIn(10)) {
        continue;
      }
      Object least = sorted.get(0);
      Object most = sorted.get(sorted.size() - 1);
      if (least instanceof String text && values.oneIn(2)) {
        least = UnicodeUtil.truncateStringMin(Literal.of(text), 1).value();
        most = UnicodeUtil.truncateStringMax(Literal.of((String) most), 1).value();
      }
      lower.put(id, Conversions.toByteBuffer(field.type(), least));
      upper.put(id, Conversions.toByteBuffer(field.type(), most));
    }
    return new Metrics(count, counts, counts, nulls, nans, lower, upper);
  }

  private String newPath(String extension) {
    return table.location() + "/data/" + names++ + extension;
  }

  private void append() {
    AppendFiles append = values.oneIn(2) ? table.newAppend() : table.newFastAppend();
    int near = values.step();
    for (int files = values.random().nextInt(1, 10); files > 0; files--) {
      int count = values.random().nextInt(1, 4);
      var rows = rows(count, values.oneIn(4) ? values.step() : near);
      DataFile file =
          DataFiles.builder(table.spec())
              .withPath(newPath(".parquet"))
              .withFileSizeInBytes(1000 + names)
              .withSplitOffsets(List.of(4L, 500L))
              .withPartition(partitionOf(rows))
              .withMetrics(metricsOf(rows, count))
              .build();
      append.appendFile(file);
      live.add(file);
    }
    append.commit();
  }

  /** In the partition of `target`, whose values may have been promoted since. */
  private FileMetadata.Builder deletesBeside(DataFile target) {
    PartitionSpec spec = table.specs().get(target.specId());
    var partition = new PartitionData(spec.partitionType());
    for (int i = 0; i < partition.size(); i++) {
      Object value = target.partition().get(i, Object.class);
      Type.TypeID type = partition.getType(i).typeId();
      if (value instanceof Number number && type == Type.TypeID.LONG) {
        value = number.longValue();
      } else if (value instanceof Number number && type == Type.TypeID.DOUBLE) {
        value = number.doubleValue();
      }
      partition.set(i, value);
    }
    return FileMetadata.deleteFileBuilder(spec)
        .withPartition(partition)
        .withPath(newPath(".parquet"))
        .withFileSizeInBytes(100)
        .withRecordCount(1);
  }

  private void addPositionDeletes(RowDelta delta, DataFile target) {
    FileMetadata.Builder file = deletesBeside(target).ofPositionDeletes();
    var path = Conversions.toByteBuffer(Types.StringType.get(), target.location());
    var bounds = Map.of(MetadataColumns.DELETE_FILE_PATH.fieldId(), path);
    if (version == 3 && !withVector.add(target.location())) {
      return;
    } else if (version == 3) {
      file.withPath(table.location() + "/data/vectors.puffin").withFormat(FileFormat.PUFFIN);
      file.withContentOffset(names).withContentSizeInBytes(40);
      file.withReferencedDataFile(target.location());
    } else if (values.oneIn(3)) {
      file.withReferencedDataFile(target.location());
    } else if (values.oneIn(2)) {
      file.withMetrics(new Metrics(1L, null, null, null, null, bounds, bounds));
    }
    delta.addDeletes(file.build());
  }

  private void addDeletes() {
    if (version == 1) {
      return;
    }
    RowDelta delta = table.newRowDelta();
    for (int count = 0; count < 4; count++) {
      addPositionDeletes(delta, values.pick(live));

      /* A real key can be NaN, which Java's bounds check overlooks. */
      var keys = RandomValues.leaves(table.schema()).stream();
      int key = values.pick(keys.filter(f -> !RandomValues.isReal(f.type())).toList()).fieldId();
      FileMetadata.Builder file = deletesBeside(values.pick(live)).ofEqualityDeletes(key);
      delta.addDeletes(file.withMetrics(metricsOf(rows(3, values.step()), 3)).build());
    }
    /* Rows of the same commit meet its position deletes, and not its equality deletes. */
    DataFile twin = values.pick(live);
    if (twin.specId() == 0) {
      var builder = DataFiles.builder(table.specs().get(0)).copy(twin);
      delta.addRows(builder.withPath(newPath(".parquet")).build());
    }
    delta.commit();
  }
}
