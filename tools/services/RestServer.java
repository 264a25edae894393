// In Iceberg's package, since the adapter's routes are not public.
package org.apache.iceberg.rest;

import java.io.File;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.util.JsonUtil;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;

/** Serves a catalog through Iceberg's reference adapter. Its argument is a JSON file of Settings. */
public class RestServer {
  public record Settings(
      String host, int port, Map<String, String> catalog, Map<String, String> tableConfig) {}

  /** Adds fixed properties, such as credentials, to each table that it hands out. */
  static class VendingAdapter extends RESTCatalogAdapter {
    private final Map<String, String> tableConfig;

    VendingAdapter(Catalog catalog, Map<String, String> tableConfig) {
      super(catalog);
      this.tableConfig = tableConfig;
    }

    @Override
    public <T extends RESTResponse> T handleRequest(
        Route route,
        Map<String, String> variables,
        HTTPRequest request,
        Class<T> type,
        Consumer<Map<String, String>> headers) {
      T reply = super.handleRequest(route, variables, request, type, headers);
      if (reply instanceof LoadTableResponse table && !tableConfig.isEmpty()) {
        table.config().putAll(tableConfig);
      }
      return reply;
    }
  }

  public static void main(String[] arguments) throws Exception {
    var settings = JsonUtil.mapper().readValue(new File(arguments[0]), Settings.class);
    var properties = settings.catalog();
    var name = properties.get("catalog.name");
    var catalog = CatalogUtil.buildIcebergCatalog(name, properties, new Configuration());
    var handler = new ServletContextHandler();
    handler.addServlet(
        new RESTCatalogServlet(new VendingAdapter(catalog, settings.tableConfig())), "/*");
    var server = new Server(new InetSocketAddress(settings.host(), settings.port()));
    // By default Jetty refuses %1F, %25 and %2F in paths, all of which the protocol uses.
    var http = server.getConnectors()[0].getConnectionFactory(HttpConnectionFactory.class);
    http.getHttpConfiguration().setUriCompliance(UriCompliance.UNSAFE);
    handler.getServletHandler().setDecodeAmbiguousURIs(true);
    server.setHandler(handler);
    server.start();
    server.join();
  }
}
