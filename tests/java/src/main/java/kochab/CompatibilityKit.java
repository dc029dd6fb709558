package kochab;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCompatibilityKitCatalogTests;
import org.apache.iceberg.rest.RESTCompatibilityKitViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the cases of Iceberg's REST Compatibility Kit whose method matches the one argument, against
 * the catalog that the system properties describe. Prints each case's outcome, as one JSON object.
 */
public final class CompatibilityKit implements TestExecutionListener {
  private final ObjectNode outcomes = JsonNodeFactory.instance.objectNode();

  /** The kit has no properties for these choices. */
  static final class Catalog extends RESTCompatibilityKitCatalogTests {
    @Override
    protected boolean supportsNestedNamespaces() {
      return true;
    }

    /** The kit's own is /tmp, which runs side by side would share. */
    @Override
    protected String baseTableLocation(TableIdentifier table) {
      return "file:%s/%s/%s"
          .formatted(System.getProperty("java.io.tmpdir"), table.namespace(), table.name());
    }

    /** The kit disables this case because of its own server. */
    @Test
    @Override
    public void createTableInUniqueLocation() {
      super.createTableInUniqueLocation();
    }

    @AfterEach
    void clear() {
      dropNamespacesIn(catalog(), Namespace.empty());
    }
  }

  static final class View extends RESTCompatibilityKitViewCatalogTests {
    @AfterEach
    void clear() {
      dropNamespacesIn(catalog(), Namespace.empty());
    }
  }

  private CompatibilityKit() {}

  /** The kit clears only a few fixed namespaces, and only before a case. */
  private static void dropNamespacesIn(RESTCatalog catalog, Namespace parent) {
    for (Namespace namespace : catalog.listNamespaces(parent)) {
      dropNamespacesIn(catalog, namespace);
      catalog.listTables(namespace).forEach(catalog::dropTable);
      catalog.listViews(namespace).forEach(catalog::dropView);
      catalog.dropNamespace(namespace);
    }
  }

  public static void main(String[] args) {
    PostDiscoveryFilter wanted = test -> FilterResult.includedIf(matches(test, args[0]));
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(selectClass(Catalog.class), selectClass(View.class))
            .filters(wanted)
            // Otherwise the kit starts a server of its own, on every interface.
            .configurationParameter("rck.local", "false")
            .build();
    var kit = new CompatibilityKit();
    LauncherFactory.create().execute(request, kit);
    System.out.println(kit.outcomes);
  }

  private static boolean matches(TestDescriptor test, String pattern) {
    return test.getSource().orElse(null) instanceof MethodSource method
        && method.getMethodName().matches(pattern);
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    outcomes.put(nameOf(test), "disabled: " + reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    switch (result.getStatus()) {
      case FAILED -> outcomes.put(nameOf(test), stackTrace(result.getThrowable().orElseThrow()));
      case ABORTED -> outcomes.put(nameOf(test), "not applicable");
      case SUCCESSFUL -> {
        if (test.isTest()) {
          outcomes.put(nameOf(test), "passed");
        }
      }
    }
  }

  /** Such as View.renameView, or Catalog.testCreateTable[2] for a second set of parameters. */
  private static String nameOf(TestIdentifier test) {
    if (!(test.getSource().orElse(null) instanceof MethodSource method)) {
      return test.getDisplayName();
    }
    String last = test.getUniqueIdObject().getLastSegment().getValue();
    String invocation = last.startsWith("#") ? "[" + last.substring(1) + "]" : "";
    return method.getJavaClass().getSimpleName() + "." + method.getMethodName() + invocation;
  }

  private static String stackTrace(Throwable failure) {
    var text = new StringWriter();
    failure.printStackTrace(new PrintWriter(text));
    return text.toString();
  }
}
