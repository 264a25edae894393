import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * Hive 2's metastore on a new database, at the host and port in its arguments. Hive's own launcher
 * always listens on every interface, and does not create the lock tables.
 */
public class Hive2Metastore {
  public static void main(String[] arguments) throws Exception {
    var configuration = new HiveConf(HiveMetaStore.HMSHandler.class);
    TxnDbUtil.prepDb(configuration);
    var handler = new HiveMetaStore.HMSHandler("metastore", configuration, false);
    var retrying = RetryingHMSHandler.getProxy(configuration, handler, false);
    var address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
    var options =
        new TThreadPoolServer.Args(new TServerSocket(address))
            .processor(new TUGIBasedProcessor<>(retrying))
            .transportFactory(new TUGIContainingTransport.Factory());
    new TThreadPoolServer(options).serve();
  }
}
