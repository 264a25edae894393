import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Runs each statement posted to it to its end, on a mini cluster, and replies with its rows or its
 * error. Its argument is a JSON file of Settings.
 */
public class FlinkSql {
  public record Settings(String host, int port, Map<String, String> configuration) {}

  private static final ObjectMapper JSON = new ObjectMapper();

  static Object plain(Object value) {
    return switch (value) {
      case null -> null;
      case BigDecimal decimal -> decimal.toPlainString();
      case Number number -> number;
      case Boolean truth -> truth;
      case byte[] bytes -> HexFormat.of().formatHex(bytes);
      case Object[] items -> Arrays.stream(items).map(FlinkSql::plain).toList();
      case List<?> items -> plain(items.toArray());
      case Map<?, ?> entries -> {
        var map = new HashMap<String, Object>();
        entries.forEach((key, item) -> map.put(String.valueOf(plain(key)), plain(item)));
        yield map;
      }
      case Row row -> named(row, List.copyOf(row.getFieldNames(true)));
      default -> value.toString();
    };
  }

  static Map<String, Object> named(Row row, List<String> names) {
    var fields = new LinkedHashMap<String, Object>();
    for (int i = 0; i < names.size(); i++) {
      fields.put(names.get(i), plain(row.getField(i)));
    }
    return fields;
  }

  /** The rows that remain once a streaming query's retractions are applied. */
  static List<Object> finalRows(TableResult result) {
    var names = result.getResolvedSchema().getColumnNames();
    var rows = new ArrayList<Object>();
    for (var changes = result.collect(); changes.hasNext(); ) {
      var row = changes.next();
      var fields = named(row, names);
      if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
        rows.add(fields);
      } else {
        rows.remove(fields);
      }
    }
    return rows;
  }

  static List<Object> run(TableEnvironment environment, String sql) throws Exception {
    var result = environment.executeSql(sql);
    if (sql.matches("(?is)[\\s(]*(SELECT|WITH|VALUES|SHOW|DESCRIBE|EXPLAIN)\\b.*")) {
      return finalRows(result);
    }
    result.await();
    return List.of();
  }

  static String explanation(Throwable error) {
    return error + (error.getCause() == null ? "" : "\ncaused by " + explanation(error.getCause()));
  }

  static void answer(TableEnvironment environment, HttpExchange exchange) throws IOException {
    Map<String, Object> reply;
    try {
      var sql = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      reply = Map.of("rows", run(environment, sql));
    } catch (Throwable error) {
      reply = Map.of("error", explanation(error));
    }
    exchange.sendResponseHeaders(200, 0);
    JSON.writeValue(exchange.getResponseBody(), reply);
  }

  public static void main(String[] arguments) throws Exception {
    var settings = JSON.readValue(new File(arguments[0]), Settings.class);
    var environment = TableEnvironment.create(Configuration.fromMap(settings.configuration()));
    var server = HttpServer.create(new InetSocketAddress(settings.host(), settings.port()), 0);
    server.createContext("/", exchange -> answer(environment, exchange));
    // The planner works only on the thread that made it.
    var requests = new LinkedBlockingQueue<Runnable>();
    server.setExecutor(requests::add);
    server.start();
    while (true) {
      requests.take().run();
    }
  }
}
