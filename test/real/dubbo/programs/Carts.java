import lombok.SneakyThrows;
import com.acme.sample.ICartService;

public class Carts implements ICartService {
  @SneakyThrows
  public String add(String id, int millis) {
    System.out.println("added " + id);
    Thread.sleep(millis);
    return System.getProperty("name");
  }
}
