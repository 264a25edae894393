import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.CatalogTests;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.view.ViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs Iceberg's CatalogTests and ViewCatalogTests, which make up its REST Compatibility Kit,
 * against a server. Its arguments are a JSON file of Settings and one to write the Results to.
 */
public class CompatibilityKit {
  public record Settings(
      Map<String, String> client, Map<String, Boolean> switches, String location, String only) {}

  public record Result(String name, String outcome, String reason, String trace) {}

  private static Settings settings;
  private static RESTCatalog shared;
  private static List<Namespace> foreignNamespaces;

  /** Some tests skip themselves without a word, right after they consult a switch. */
  private static String lastSwitch;

  static boolean isOn(String name) {
    boolean on = settings.switches().get("rck." + name);
    lastSwitch = "rck." + name + " is " + on;
    return on;
  }

  static RESTCatalog connect(String name, Map<String, String> extra) {
    var properties = new HashMap<>(settings.client());
    properties.putAll(extra);
    var catalog = new RESTCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(name, properties);
    return catalog;
  }

  static void drop(Namespace namespace) {
    shared.listNamespaces(namespace).forEach(CompatibilityKit::drop);
    shared.listViews(namespace).forEach(shared::dropView);
    shared.listTables(namespace).forEach(table -> shared.dropTable(table, false));
    shared.dropNamespace(namespace);
  }

  static void dropWhatTestsMade() {
    for (var namespace : shared.listNamespaces()) {
      if (!foreignNamespaces.contains(namespace)) {
        drop(namespace);
      }
    }
    if (settings.switches().get("rck.supports-empty-namespace")) {
      shared.listViews(Namespace.empty()).forEach(shared::dropView);
      shared.listTables(Namespace.empty()).forEach(table -> shared.dropTable(table, false));
    }
  }

  static class Tables extends CatalogTests<RESTCatalog> {
    @AfterEach
    void cleanUp() {
      dropWhatTestsMade();
    }

    @Override
    protected RESTCatalog catalog() {
      return shared;
    }

    @Override
    protected RESTCatalog initCatalog(String name, Map<String, String> extra) {
      return connect(name, extra);
    }

    @Override
    protected String baseTableLocation(TableIdentifier table) {
      return String.join("/", settings.location(), table.namespace().toString(), table.name());
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return isOn("requires-namespace-create");
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return isOn("supports-serverside-retry");
    }

    @Override
    protected boolean overridesRequestedLocation() {
      return isOn("overrides-requested-location");
    }

    @Override
    protected boolean supportsEmptyNamespace() {
      return isOn("supports-empty-namespace");
    }

    @Override
    protected boolean supportsNamespaceProperties() {
      return isOn("supports-namespace-properties");
    }

    @Override
    protected boolean supportsNestedNamespaces() {
      return isOn("supports-nested-namespaces");
    }

    @Override
    protected boolean supportsNamesWithDot() {
      return isOn("supports-names-with-dot");
    }

    @Override
    protected boolean supportsNamesWithSlashes() {
      return isOn("supports-names-with-slashes");
    }

    @Override
    protected boolean supportsVariant() {
      return isOn("supports-variant");
    }

    @Test
    @Override
    public void createTableInUniqueLocation() {
      Assumptions.assumeTrue(isOn("unique-table-locations"));
      super.createTableInUniqueLocation();
    }
  }

  static class Views extends ViewCatalogTests<RESTCatalog> {
    @AfterEach
    void cleanUp() {
      dropWhatTestsMade();
    }

    @Override
    protected RESTCatalog catalog() {
      return shared;
    }

    @Override
    protected Catalog tableCatalog() {
      return shared;
    }

    @Override
    protected String viewLocation(String... parts) {
      var folder = settings.location() + "/views";
      return parts.length == 0 ? folder : folder + "/" + String.join("/", parts);
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return isOn("requires-namespace-create");
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return isOn("supports-serverside-retry");
    }

    @Override
    protected boolean overridesRequestedLocation() {
      return isOn("overrides-requested-location");
    }

    @Override
    protected boolean supportsEmptyNamespace() {
      return isOn("supports-empty-namespace");
    }
  }

  static String nameOf(TestSource source) {
    return source instanceof MethodSource method
        ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
        : source.toString();
  }

  static class Recorder implements TestExecutionListener {
    final List<Result> results = new ArrayList<>();

    void add(TestIdentifier test, String outcome, String reason, String trace) {
      var name = test.getSource().map(CompatibilityKit::nameOf).orElse(test.getDisplayName());
      var segment = test.getUniqueIdObject().getLastSegment();
      var number = segment.getType().equals("test-template-invocation") ? segment.getValue() : "";
      results.add(new Result(name + number, outcome, reason, trace));
    }

    @Override
    public void executionStarted(TestIdentifier test) {
      lastSwitch = null;
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
      add(test, "skipped", reason, "");
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      var error = result.getThrowable().orElse(null);
      if (result.getStatus() == TestExecutionResult.Status.FAILED) {
        var trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        add(test, "failed", error.toString(), trace.toString());
      } else if (error != null) {
        var message = String.valueOf(error.getMessage()).strip().replaceAll("\\s+", " ");
        add(test, "skipped", lastSwitch == null ? message : lastSwitch + ": " + message, "");
      } else if (test.isTest()) {
        add(test, "passed", "", "");
      }
    }
  }

  public static void main(String[] arguments) throws IOException {
    settings = JsonUtil.mapper().readValue(new File(arguments[0]), Settings.class);
    shared = connect("kit", Map.of());
    foreignNamespaces = shared.listNamespaces();

    var only = Pattern.compile(settings.only()).asPredicate();
    PostDiscoveryFilter filter =
        test -> FilterResult.includedIf(only.test(test.getSource().map(s -> nameOf(s)).orElse("")));
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(selectClass(Tables.class), selectClass(Views.class))
            .filters(filter)
            .build();
    var recorder = new Recorder();
    LauncherFactory.create().execute(request, recorder);
    JsonUtil.mapper().writeValue(new File(arguments[1]), recorder.results);
    System.exit(0);
  }
}
