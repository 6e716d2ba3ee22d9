import com.acme.sample.FeedService;
import java.util.concurrent.CompletableFuture;
import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.rpc.RpcContext;

public class Feeds implements FeedService {
  public void ticks(Wish wish, StreamObserver<Tick> observer) {
    RpcContext.getCancellationContext().addListener(context -> System.out.println("cancelled " + wish.id));
    for (int n = 1; n <= wish.count; n++) {
      Tick tick = new Tick();
      tick.n = n;
      observer.onNext(tick);
    }
    if (wish.ending.equals("complete")) observer.onCompleted();
    if (wish.ending.equals("fail")) observer.onError(new IllegalStateException("the feed ran dry"));
    if (wish.ending.equals("throw")) throw new IllegalStateException("the feed ran dry");
  }

  public CompletableFuture<String> hold(String id) {
    RpcContext.getCancellationContext().addListener(context -> System.out.println("cancelled " + id));
    System.out.println("added " + id);
    return new CompletableFuture<>();
  }

  public String attachment(String name) {
    String value = RpcContext.getServerAttachment().getAttachment(name);
    RpcContext.getServerContext().setAttachment("seen", value);
    return value;
  }
}
