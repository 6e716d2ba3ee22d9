import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.util.Map;

/** What both servers share: a loopback listener that prints its port, and how their filters compare. */
final class Listener {
  static final int PAGE_SIZE = 2;

  record Answer(int status, Map<String, String> headers, InputStream body) {}

  interface Handler {
    Answer handle(HttpExchange exchange, String root) throws Exception;
  }

  static void serve(Handler handler) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    int port = server.getAddress().getPort();
    server.createContext("/odata/", exchange -> {
      try (exchange) {
        Answer answer = handler.handle(exchange, "http://127.0.0.1:" + port + "/odata/");
        byte[] body = answer.body() == null ? new byte[0] : answer.body().readAllBytes();
        answer.headers().forEach(exchange.getResponseHeaders()::set);
        exchange.sendResponseHeaders(answer.status(), body.length == 0 ? -1 : body.length);
        if (body.length > 0) exchange.getResponseBody().write(body);
      } catch (Exception error) {
        error.printStackTrace();
      }
    });
    server.start();
    System.out.println(port);
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  static boolean compare(String operator, Object left, Object right) {
    boolean isOrdered = left instanceof Comparable && right != null;
    int order = isOrdered ? ((Comparable) left).compareTo(right) : java.util.Objects.deepEquals(left, right) ? 0 : 1;
    return switch (operator) {
      case "EQ" -> order == 0;
      case "NE" -> order != 0;
      case "GT" -> isOrdered && order > 0;
      case "LT" -> isOrdered && order < 0;
      default -> throw new UnsupportedOperationException(operator);
    };
  }
}
