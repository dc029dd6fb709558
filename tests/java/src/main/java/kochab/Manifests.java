package kochab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ContentFileParser;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopTables;

/**
 * Writes and reads manifests with Iceberg's library. Each line of input is one request about the
 * table at its {@code location}, and gets one line of output.
 */
public final class Manifests {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final HadoopTables TABLES = new HadoopTables(new Configuration());

  private Manifests() {}

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(System.out, true, UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.println(answer(MAPPER.readTree(line)));
    }
  }

  private static String answer(JsonNode request) throws IOException {
    String location = request.get("location").asText();
    String operation = request.get("operation").asText();
    Table table = operation.equals("create") ? create(location, request) : TABLES.load(location);
    switch (operation) {
      case "list" -> {
        return liveFiles(table, SnapshotParser.fromJson(request.get("snapshot").toString()));
      }
      case "add" -> add(table, request.get("file"));
      case "delete" -> table.newDelete().deleteFile(request.get("path").asText()).commit();
      case "upgrade" ->
          table.updateProperties().set("format-version", request.get("version").asText()).commit();
      default -> {}
    }
    Snapshot snapshot = table.currentSnapshot();
    return snapshot == null ? "null" : SnapshotParser.toJson(snapshot, false);
  }

  private static Table create(String location, JsonNode request) {
    Schema schema = SchemaParser.fromJson(request.get("schema"));
    return TABLES.create(
        schema,
        PartitionSpecParser.fromJson(schema, request.get("spec")),
        Map.of("format-version", request.get("version").asText()),
        location);
  }

  private static void add(Table table, JsonNode json) {
    ContentFile<?> file = ContentFileParser.fromJson(json, table.specs());
    if (file instanceof DataFile data) {
      table.newFastAppend().appendFile(data).commit();
    } else {
      table.newRowDelta().addDeletes((DeleteFile) file).commit();
    }
  }

  private static String liveFiles(Table table, Snapshot snapshot) throws IOException {
    ArrayNode files = MAPPER.createArrayNode();
    for (ManifestFile manifest : snapshot.allManifests(table.io())) {
      try (ManifestReader<? extends ContentFile<?>> reader =
          manifest.content() == ManifestContent.DATA
              ? ManifestFiles.read(manifest, table.io(), table.specs())
              : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
        for (ContentFile<?> file : reader) {
          var json = (ObjectNode) MAPPER.readTree(ContentFileParser.toJson(file, table.spec()));
          files.add(
              json.put("sequence-number", file.dataSequenceNumber())
                  .put("file-sequence-number", file.fileSequenceNumber()));
        }
      }
    }
    return files.toString();
  }
}
