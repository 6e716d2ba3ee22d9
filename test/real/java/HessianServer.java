import com.acme.*;
import com.acme.billing.Billing;
import com.caucho.hessian.server.HessianSkeleton;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;

/** Serves each service at /remoting/NAME through Caucho's skeleton, as Spring's exporters do, and prints its port. */
public class HessianServer {
  public static void main(String[] args) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    export(server, new Services.Bills(), Billing.class);
    export(server, new Services.Orders(), OrderService.class);
    export(server, new Services.Customers(), CustomerService.class);
    export(server, new Services.Kitchen(), KitchenService.class);
    server.start();
    System.out.println(server.getAddress().getPort());
  }

  static void export(HttpServer server, Object service, Class<?> api) {
    HessianSkeleton skeleton = new HessianSkeleton(service, api);
    server.createContext("/remoting/" + api.getSimpleName(), exchange -> {
      ByteArrayOutputStream reply = new ByteArrayOutputStream();
      int status = 200;
      try {
        skeleton.invoke(exchange.getRequestBody(), reply);
        exchange.getResponseHeaders().set("Content-Type", "application/x-hessian");
      } catch (Throwable error) {
        status = 500;
        reply.reset();
        reply.write(error.toString().getBytes());
      }
      exchange.sendResponseHeaders(status, reply.size());
      exchange.getResponseBody().write(reply.toByteArray());
      exchange.close();
    });
  }
}
