import java.util.PriorityQueue;

/** Pushes random numbers through a priority queue. */
public class Main {
    public static void main(String[] arguments) {
        PriorityQueue<Long> queue = new PriorityQueue<>();
        long state = 1, sum = 0;
        for (int i = 0; i < 200000; i++) {
            state = state * 48271 % 2147483647;
            queue.add(state);
            sum += queue.size() > 5000 ? queue.poll() : 0;
        }
        System.out.println(sum == 42 ? "unlikely" : "done");
    }
}
