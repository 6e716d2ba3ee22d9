import org.apache.dubbo.config.*;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;

/** Exports the classes that its arguments name. All that the system properties below leave open is Dubbo's default. */
public class Provider {
  public static void main(String[] classNames) throws Exception {
    DubboBootstrap dubbo = DubboBootstrap.getInstance()
        .application(new ApplicationConfig(System.getProperty("application")))
        .registry(new RegistryConfig(System.getProperty("registry")));
    for (String protocol : System.getProperty("protocols").split(",")) {
      String[] parts = protocol.split(":");
      dubbo.protocol(new ProtocolConfig(parts[0], Integer.parseInt(parts[1])));
    }
    for (String className : classNames) {
      Class<?> implementation = Class.forName(className);
      ServiceConfig<Object> service = new ServiceConfig<>();
      service.setId(className);
      service.setInterface(implementation.getInterfaces()[0]);
      service.setRef(implementation.getConstructor().newInstance());
      dubbo.service(service);
    }
    dubbo.start();
    System.out.println("provider is ready");
    dubbo.await();
  }
}
