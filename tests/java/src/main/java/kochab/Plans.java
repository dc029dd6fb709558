package kochab;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Scan;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * Makes seeded random tables in a catalog, and prints a line for each of many scans: its request,
 * and the files and deletes that Iceberg's own planner finds. A table's first line also has all
 * that the library knows of each file, by its own planning and by the server's.
 *
 * <p>Arguments: the catalog's URI, a token, the first seed, tables, and scans for each.
 */
public final class Plans {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

  private Plans() {}

  public static void main(String[] args) throws IOException {
    int first = Integer.parseInt(args[2]);
    try (RESTCatalog local = connect(args[0], args[1], "client");
        RESTCatalog remote = connect(args[0], args[1], "server")) {
      for (int seed = first; seed < first + Integer.parseInt(args[3]); seed++) {
        var values = new RandomValues(new Random(seed * 0x9E3779B97F4A7C15L));
        var name = TableIdentifier.of("ns", "t" + seed);
        var made = new RandomTable(local, name, seed % 3 + 1, values);
        ObjectNode whole = MAPPER.createObjectNode().put("table", name.name());
        whole.set("local", describeAll(made.table));
        OUT.println(whole.set("remote", describeAll(remote.loadTable(name))));
        for (int scans = Integer.parseInt(args[4]); scans > 0; scans--) {
          OUT.println(randomScan(made, values).put("table", name.name()));
        }
      }
    }
  }

  private static RESTCatalog connect(String uri, String token, String mode) {
    var properties = new HashMap<>(Map.of("uri", uri, "token", token, "scan-planning-mode", mode));
    properties.put("io-impl", PlainFileIO.class.getName());
    properties.put("rest-metrics-reporting-enabled", "false");
    var catalog = new RESTCatalog();
    catalog.initialize(mode, properties);
    return catalog;
  }

  private static ObjectNode describe(Table table, ContentFile<?> file) throws IOException {
    String json = ContentFileParser.toJson(file, table.specs().get(file.specId()));
    return (ObjectNode) MAPPER.readTree(json);
  }

  private static JsonNode describeAll(Table table) throws IOException {
    Schema schema = table.schema();
    var columns = RandomValues.leaves(schema).stream().map(f -> schema.findColumnName(f.fieldId()));
    ObjectNode all = MAPPER.createObjectNode();
    try (var tasks = table.newScan().includeColumnStats(columns.toList()).planFiles()) {
      for (FileScanTask task : tasks) {
        all.set(
            task.file().location(),
            describe(table, task.file()).put("residual", "" + task.residual()));
        for (ContentFile<?> deletes : task.deletes()) {
          ObjectNode json = describe(table, deletes);
          all.set(deletes.location() + "@" + json.path("content-offset").asLong(), json);
        }
      }
    }
    return all;
  }

  private static ObjectNode randomScan(RandomTable made, RandomValues values) throws IOException {
    Table table = made.table;
    List<Snapshot> history = new ArrayList<>();
    table.snapshots().forEach(history::add);
    int chosen = values.random().nextInt(history.size() - 1);
    long past = history.get(chosen).snapshotId();
    ObjectNode request = MAPPER.createObjectNode();
    Schema schema = table.schema();
    Scan<?, FileScanTask, ?> scan = table.newScan();

    if (values.oneIn(5)) {
      request.put("snapshot-id", past).put("use-snapshot-schema", true);
      schema = table.schemas().get(history.get(chosen).schemaId());
      scan = table.newScan().useSnapshot(past);
    } else if (values.oneIn(5)) {
      long end = values.pick(history.subList(chosen + 1, history.size())).snapshotId();
      request.put("start-snapshot-id", past).put("end-snapshot-id", end);
      scan = table.newIncrementalAppendScan().fromSnapshotExclusive(past).toSnapshot(end);
    }

    /* Java projects a transformed term onto an identity partition as if it were the column. */
    Expression filter =
        values.filter(
            schema, made.partitionSources, made.identitySources, values.pick(List.of(0, 0, 1, 2)));
    request.putRawValue("filter", new RawValue(ExpressionParser.toJson(filter)));
    ObjectNode line = MAPPER.createObjectNode().set("request", request);
    try {
      return line.set("files", MAPPER.valueToTree(filesOf((Scan<?, ?, ?>) scan.filter(filter))));
    } catch (RuntimeException failure) {
      return line.put("java-failed", failure.toString());
    }
  }

  private static Map<String, List<String>> filesOf(Scan<?, ?, ?> scan) throws IOException {
    Map<String, List<String>> files = new TreeMap<>();
    try (var tasks = scan.planFiles()) {
      for (var each : tasks) {
        FileScanTask task = each.asFileScanTask();
        var deletes =
            task.deletes().stream().map(file -> file.location() + "@" + file.contentOffset());
        files.put(task.file().location(), deletes.sorted().toList());
      }
    }
    return files;
  }
}
