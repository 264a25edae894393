import com.fasterxml.jackson.databind.ObjectMapper;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs Debezium's embedded engine, and puts each event on Kafka as Kafka Connect would: once with
 * schemas, and once without in a topic whose name ends in ".bare". Its argument is a JSON file of
 * Settings.
 */
public class DebeziumToKafka {
  public record Settings(String brokers, Map<String, String> engine) {}

  record Encoding(String suffix, JsonConverter keys, JsonConverter values) {
    Encoding(String suffix, boolean withSchemas) {
      this(suffix, new JsonConverter(), new JsonConverter());
      // Otherwise a NULL turns into its column's default.
      var settings = Map.of("schemas.enable", withSchemas, "replace.null.with.default", false);
      keys.configure(settings, true);
      values.configure(settings, false);
    }

    ProducerRecord<byte[], byte[]> message(SourceRecord event) {
      var topic = event.topic() + suffix;
      return new ProducerRecord<>(
          topic,
          keys.fromConnectData(topic, event.keySchema(), event.key()),
          values.fromConnectData(topic, event.valueSchema(), event.value()));
    }
  }

  public static void main(String[] arguments) throws Exception {
    var settings = new ObjectMapper().readValue(new File(arguments[0]), Settings.class);
    var properties = new Properties();
    properties.putAll(settings.engine());
    var encodings = List.of(new Encoding("", true), new Encoding(".bare", false));
    var bytes = new ByteArraySerializer();
    var client = Map.<String, Object>of("bootstrap.servers", settings.brokers(), "linger.ms", 0);
    var producer = new KafkaProducer<>(client, bytes, bytes);
    DebeziumEngine.create(Connect.class)
        .using(properties)
        .notifying(
            (events, committer) -> {
              for (var event : events) {
                for (var encoding : encodings) {
                  // One at a time, so that an event in any topic shows that all before it are there.
                  producer.send(encoding.message(event.value()), DebeziumToKafka::exitOnFailure);
                  producer.flush();
                }
                committer.markProcessed(event);
              }
              committer.markBatchFinished();
            })
        .using((succeeded, message, error) -> exitOnFailure(message, error))
        .build()
        .run();
  }

  static void exitOnFailure(Object subject, Throwable error) {
    if (error != null) {
      System.err.println(subject);
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
