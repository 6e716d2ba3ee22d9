import java.util.Map;
import javax.jws.WebParam;
import javax.jws.WebService;
import javax.security.auth.callback.CallbackHandler;
import javax.xml.ws.Endpoint;
import org.apache.cxf.annotations.Policy;
import org.apache.cxf.jaxws.EndpointImpl;
import org.apache.cxf.message.Message;
import org.apache.cxf.phase.AbstractPhaseInterceptor;
import org.apache.cxf.phase.Phase;
import org.apache.cxf.security.transport.TLSSessionInfo;
import org.apache.cxf.ws.security.wss4j.WSS4JInInterceptor;
import org.apache.wss4j.common.ext.WSPasswordCallback;

/** One service behind WSS4J, set up in each of the usual ways. Usage: CxfOrders PORT */
public class CxfOrders {
  @WebService(targetNamespace = "urn:orders")
  public static class Plain {
    public String echo(@WebParam(name = "note") String note) {
      return note;
    }
  }

  @WebService(targetNamespace = "urn:orders")
  @Policy(uri = "classpath:cxf-policy.xml", placement = Policy.Placement.BINDING)
  public static class WithPolicy {
    public String echo(@WebParam(name = "note") String note) {
      return note;
    }
  }

  static final CallbackHandler PASSWORDS = callbacks -> ((WSPasswordCallback) callbacks[0]).setPassword("open & sesame");

  static void publish(String address, String action, String passwordType) {
    EndpointImpl endpoint = (EndpointImpl) Endpoint.publish(address, new Plain());
    Map<String, Object> settings = Map.of("action", action, "passwordType", passwordType, "passwordCallbackRef", PASSWORDS);
    endpoint.getServer().getEndpoint().getInInterceptors().add(new WSS4JInInterceptor(new java.util.HashMap<>(settings)));
  }

  public static void main(String[] arguments) {
    String origin = "http://127.0.0.1:" + arguments[0];
    publish(origin + "/plain", "UsernameToken", "PasswordText");
    publish(origin + "/digest", "UsernameToken", "PasswordDigest");
    publish(origin + "/timed", "UsernameToken Timestamp", "PasswordText");
    Endpoint withPolicy = Endpoint.create(new WithPolicy());
    withPolicy.setProperties(new java.util.HashMap<>(Map.of("security.callback-handler", PASSWORDS)));
    withPolicy.publish(origin + "/policy");
    // The policy wants TLS. This is how a proxy in front says that it had it.
    ((EndpointImpl) withPolicy).getServer().getEndpoint().getInInterceptors().add(
        new AbstractPhaseInterceptor<Message>(Phase.RECEIVE) {
          public void handleMessage(Message message) {
            message.put(TLSSessionInfo.class, new TLSSessionInfo("TLS_AES_128_GCM_SHA256"));
          }
        });
    System.out.println("ready");
  }
}
