package kochab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Map;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.CreateViewRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.view.ViewMetadataParser;

/**
 * Says what Iceberg's reference handlers make of a request. Each line of input is one question, and
 * gets one line of output. Nothing is remembered from one to the next.
 *
 * <p>A question has a {@code kind} ("tables" or "views") and an {@code operation}: "create" with a
 * {@code request}, "load" with a {@code base}, or "commit" with a request and, unless the table is
 * staged, a base. A base is a catalog's answer: {@code metadata} and {@code metadata-location}.
 *
 * <p>The answer is {@code metadata}, or an {@code error} with a {@code type} and a {@code message}.
 */
public final class Oracle {
  private static final TableIdentifier NAME = TableIdentifier.of("db", "subject");
  private static final Namespace NAMESPACE = NAME.namespace();
  private static final String VIEW_FILE = "memory:/base.metadata.json";

  private final ObjectMapper mapper = new ObjectMapper();

  private Oracle() {
    mapper.setVisibility(PropertyAccessor.FIELD, Visibility.ANY);
    mapper.setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
    RESTSerializers.registerAll(mapper);
  }

  public static void main(String[] args) throws IOException {
    Oracle oracle = new Oracle();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.println(oracle.answer(oracle.mapper.readTree(line)));
    }
  }

  private ObjectNode answer(JsonNode question) throws IOException {
    ObjectNode answer = mapper.createObjectNode();
    try {
      boolean view = question.get("kind").asText().equals("views");
      answer.set("metadata", mapper.readTree(view ? view(question) : table(question)));
    } catch (RuntimeException refusal) {
      answer
          .putObject("error")
          .put("type", refusal.getClass().getSimpleName())
          .put("message", String.valueOf(refusal.getMessage()));
    }
    return answer;
  }

  private String table(JsonNode question) throws IOException {
    JsonNode base = question.get("base");
    HeldTable table =
        new HeldTable(
            base.isNull()
                ? null
                : TableMetadataParser.fromJson(
                    base.get("metadata-location").asText(), base.get("metadata")));
    try (InMemoryCatalog catalog =
        new InMemoryCatalog() {
          @Override
          protected TableOperations newTableOps(TableIdentifier identifier) {
            return table;
          }
        }) {
      open(catalog);
      String operation = question.get("operation").asText();
      if (operation.equals("create")) {
        CatalogHandlers.createTable(
            catalog, NAMESPACE, request(question, CreateTableRequest.class));
      } else if (operation.equals("commit")) {
        CatalogHandlers.updateTable(catalog, NAME, request(question, UpdateTableRequest.class));
      }
      return TableMetadataParser.toJson(table.current());
    }
  }

  private String view(JsonNode question) throws IOException {
    JsonNode base = question.get("base");
    try (InMemoryCatalog catalog = new InMemoryCatalog();
        InMemoryFileIO files = new InMemoryFileIO()) {
      open(catalog);
      if (!base.isNull()) {
        // Under a plain name, because Java takes a name with ".gz" in it to mean gzip.
        files.addFile(VIEW_FILE, base.get("metadata").toString().getBytes(UTF_8));
        catalog.registerView(NAME, VIEW_FILE);
      }
      var response =
          switch (question.get("operation").asText()) {
            case "create" ->
                CatalogHandlers.createView(
                    catalog, NAMESPACE, request(question, CreateViewRequest.class));
            case "commit" ->
                CatalogHandlers.updateView(
                    catalog, NAME, request(question, UpdateTableRequest.class));
            default -> CatalogHandlers.loadView(catalog, NAME);
          };
      return ViewMetadataParser.toJson(response.metadata());
    }
  }

  private static void open(InMemoryCatalog catalog) {
    catalog.initialize("oracle", Map.of());
    catalog.createNamespace(NAMESPACE);
  }

  /** Throws UnreadableRequest, so that the caller can tell that no handler ever saw it. */
  private <T> T request(JsonNode question, Class<T> type) {
    try {
      return mapper.treeToValue(question.get("request"), type);
    } catch (IOException | RuntimeException cause) {
      throw new UnreadableRequest(cause);
    }
  }

  private static final class UnreadableRequest extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnreadableRequest(Exception cause) {
      super(cause);
    }
  }
}
