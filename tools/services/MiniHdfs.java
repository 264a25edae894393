import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/**
 * A name node and a data node on loopback, at the RPC and HTTP ports in its arguments. It keeps its
 * data in the working folder, and makes the file "ready" there.
 */
public class MiniHdfs {
  public static void main(String[] arguments) throws Exception {
    new MiniDFSCluster.Builder(new HdfsConfiguration(), new File("data").getAbsoluteFile())
        .nameNodePort(Integer.parseInt(arguments[0]))
        .nameNodeHttpPort(Integer.parseInt(arguments[1]))
        .build()
        .waitActive();
    Files.createFile(Path.of("ready"));
    Thread.currentThread().join();
  }
}
