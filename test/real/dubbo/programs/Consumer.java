import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.*;
import java.util.*;
import org.apache.dubbo.config.*;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;
import com.acme.sample.Beans.*;
import com.acme.sample.SampleService;

/** Calls each method of SampleService at the URL that it is given, and prints what it got as one line of JSON. */
public class Consumer {
  /** The same values as `ARGUMENTS` in samples.mjs. */
  static Map<String, Object> arguments() {
    Samples samples = new Samples();
    Item tea = Samples.tea();
    Filter filter = new Filter();
    filter.put("sku", "TEA");
    Stock stock = new Stock();
    stock.put(7L, tea);
    Named<Item> named = new Named<>();
    named.put("first", tea);
    Search search = new Search();
    search.setFilter(filter);
    search.setSizes(Samples.listOf(new Pair<>("Ann", Size.SMALL)));
    Invoice invoice = new Invoice();
    invoice.setTotal(samples.money());
    Condition<Long> condition = new Condition<>();
    condition.setOperand(7L);
    Draft<String> draft = new Draft<>();
    draft.setId("D1");
    Payment cash = new Payment();
    cash.setCents(5);

    Map<String, Object> values = new HashMap<>();
    values.put("takeFluent", samples.fluent());
    values.put("takeMeeting", samples.meeting());
    values.put("takeBoxes", Samples.listOf(new Box<>(tea)));
    values.put("takePairs", new HashSet<>(Set.of(new Pair<>(7L, Size.SMALL))));
    values.put("takeBoxesByName", new HashMap<>(Map.of("ids", Samples.listOf(new Box<>(7L)))));
    values.put("takeMaps", Samples.listOf(new HashMap<>(Map.of("first", tea))));
    values.put("takeFilter", filter);
    values.put("takeStock", stock);
    values.put("takeNamed", named);
    values.put("takeSearch", search);
    values.put("takeMoney", samples.money());
    values.put("takeInvoice", invoice);
    values.put("takePayment", samples.payment());
    values.put("takePayments", Samples.listOf(cash, samples.payment()));
    values.put("takePlain", new Plain("hello"));
    values.put("takePriced", new Priced(samples.money().getAmount()));
    values.put("takeLine", new Line(tea));
    values.put("takeConditions", Samples.listOf(condition));
    values.put("takeSorted", new TreeMap<>(Map.of("first", tea)));
    values.put("takeOrdered", new LinkedHashMap<>(stock));
    values.put("takeDrafts", Samples.listOf(draft));
    values.put("takeSpot", samples.spot());
    values.put("takeSizes", samples.sizes());
    values.put("takeShirt", samples.shirt());
    values.put("takeOptional", samples.optional());
    return values;
  }

  public static void main(String[] args) throws Exception {
    ReferenceConfig<SampleService> reference = new ReferenceConfig<>();
    reference.setInterface(SampleService.class);
    reference.setUrl(args[0]);
    reference.setTimeout(30_000);
    reference.setRetries(0);
    DubboBootstrap.getInstance().application(new ApplicationConfig("consumer")).reference(reference).start();
    SampleService service = reference.get();

    Map<String, Object> arguments = arguments();
    Map<String, Object> outcomes = new TreeMap<>();
    for (Method method : SampleService.class.getMethods()) {
      Object[] given = method.getParameterCount() == 0 ? null : new Object[] {arguments.get(method.getName())};
      try {
        outcomes.put(method.getName(), Collections.singletonMap("value", Views.readable(method.invoke(service, given))));
      } catch (InvocationTargetException failure) {
        outcomes.put(method.getName(), Map.of("error", failure.getCause().toString()));
      }
    }
    System.out.println("outcomes " + new ObjectMapper().writeValueAsString(outcomes));
    Runtime.getRuntime().halt(0);
  }
}
