import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import javax.jws.Oneway;
import javax.jws.WebParam;
import javax.jws.WebService;
import javax.jws.soap.SOAPBinding;
import javax.xml.bind.annotation.XmlAttribute;
import javax.xml.bind.annotation.XmlRootElement;
import javax.xml.bind.annotation.XmlSeeAlso;
import javax.xml.ws.BindingType;
import javax.xml.ws.Endpoint;
import javax.xml.ws.RequestWrapper;
import javax.xml.ws.ResponseWrapper;
import javax.xml.ws.WebFault;
import javax.xml.ws.soap.Addressing;
import javax.xml.ws.soap.MTOM;

/** One endpoint for each binding. Usage: JaxWsOrders PORT */
public class JaxWsOrders {
  static final String NAMESPACE = "urn:orders";

  @XmlSeeAlso({Card.class, Transfer.class})
  public abstract static class Payment {
    public BigDecimal amount;
  }

  public static class Card extends Payment {
    public String number;
  }

  public static class Transfer extends Payment {
    public String iban;
  }

  public static class Order {
    @XmlAttribute public long id;
    public List<String> tags = new ArrayList<>();
    public Payment payment;
  }

  // Debian's build cannot generate the beans for wrappers and faults, so they are written out.
  @XmlRootElement(name = "echoOrder", namespace = NAMESPACE)
  public static class EchoOrder {
    public Order order;
  }

  @XmlRootElement(name = "echoOrderResponse", namespace = NAMESPACE)
  public static class EchoOrderResponse {
    @javax.xml.bind.annotation.XmlElement(name = "return") public Order result;
  }

  public static class Shortage {
    public int left;
  }

  @WebFault(name = "Shortage", targetNamespace = NAMESPACE)
  public static class ShortageException extends Exception {
    private final Shortage info = new Shortage();

    public ShortageException(int left) {
      super("Too few in stock");
      info.left = left;
    }

    public Shortage getFaultInfo() {
      return info;
    }
  }

  @WebService(name = "Wrapped", targetNamespace = NAMESPACE)
  @BindingType("http://java.sun.com/xml/ns/jaxws/2003/05/soap/bindings/HTTP/")
  @Addressing(required = true)
  public static class Wrapped {
    @RequestWrapper(className = "JaxWsOrders$EchoOrder")
    @ResponseWrapper(className = "JaxWsOrders$EchoOrderResponse")
    public Order echoOrder(@WebParam(name = "order") Order order) throws ShortageException {
      if (order.id == 0) throw new ShortageException(3);
      return order;
    }
  }

  @WebService(name = "Rpc", targetNamespace = NAMESPACE)
  @SOAPBinding(style = SOAPBinding.Style.RPC)
  public static class Rpc {
    private volatile String lastNote = "";

    public String reserve(
        @WebParam(name = "skus") String[] skus,
        @WebParam(name = "qty") int qty,
        @WebParam(name = "tenant", header = true) String tenant) {
      return tenant + " " + String.join("+", skus) + " " + qty;
    }

    @Oneway
    public void leaveNote(@WebParam(name = "note") String note) {
      lastNote = note;
    }

    public String readNote() {
      return lastNote;
    }
  }

  public static class Scan {
    public String name;
    public byte[] data;
  }

  @WebService(name = "Files", targetNamespace = NAMESPACE)
  @SOAPBinding(parameterStyle = SOAPBinding.ParameterStyle.BARE)
  @MTOM(threshold = 0)
  public static class Files {
    public byte[] download(@WebParam(name = "size") int size) {
      byte[] bytes = new byte[size];
      for (int i = 0; i < size; i++) bytes[i] = (byte) i;
      return bytes;
    }

    public Scan scan(@WebParam(name = "name") String name) {
      Scan scan = new Scan();
      scan.name = name;
      scan.data = download(2000);
      return scan;
    }
  }

  public static void main(String[] arguments) {
    String base = "http://127.0.0.1:" + arguments[0];
    Endpoint.publish(base + "/wrapped", new Wrapped());
    Endpoint.publish(base + "/rpc", new Rpc());
    Endpoint.publish(base + "/files", new Files());
    System.out.println("ready");
  }
}
