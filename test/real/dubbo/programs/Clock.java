import com.acme.sample.ClockService;
import org.apache.dubbo.common.stream.StreamObserver;

public class Clock implements ClockService {
  public void chimes(StreamObserver<String> observer) {
    observer.onNext("ding");
    observer.onCompleted();
  }
}
