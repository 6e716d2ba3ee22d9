import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.HashMap;
import org.apache.axis.configuration.FileProvider;
import org.apache.axis.transport.http.SimpleAxisServer;

/** An rpc/encoded service that answers with multiRef values. Usage: AxisOrders PORT WSDD */
public class AxisOrders {
  public static class Line {
    public String sku;
    public int qty;
    public long serial;
  }

  /** Each line is there twice, as one object, which is what makes Axis share it. */
  public Line[] twice(Line[] lines) {
    Line[] doubled = new Line[lines.length * 2];
    for (int i = 0; i < doubled.length; i++) doubled[i] = lines[i / 2];
    return doubled;
  }

  public int[][] echoRows(int[][] rows) {
    return rows;
  }

  public HashMap<Object, Object> echoMap(HashMap<Object, Object> map) {
    return map;
  }

  public String find(int id) {
    return "by id " + id;
  }

  public String find(String name, String city) {
    if (name.isEmpty()) throw new IllegalArgumentException("The name is empty");
    return "by name " + name + " " + city;
  }

  public static void main(String[] arguments) throws Exception {
    SimpleAxisServer server = new SimpleAxisServer();
    server.setMyConfig(new FileProvider(arguments[1]));
    server.setServerSocket(new ServerSocket(Integer.parseInt(arguments[0]), 50, InetAddress.getLoopbackAddress()));
    server.start();
    System.out.println("ready");
  }
}
