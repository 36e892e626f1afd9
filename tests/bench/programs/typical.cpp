// A typical contest solution: shortest paths on a path graph of a + b edges.
#include <bits/stdc++.h>
using namespace std;

int main()
{
    ios::sync_with_stdio(false);
    int a = 0, b = 0;
    cin >> a >> b;
    vector<vector<pair<int, int>>> edges(a + b + 1);
    for (int i = 0; i < a + b; i++)
        edges[i].push_back({i + 1, 1});
    vector<long long> distance(edges.size(), LLONG_MAX);
    priority_queue<pair<long long, int>, vector<pair<long long, int>>, greater<>> open;
    open.push({distance[0] = 0, 0});
    while (!open.empty()) {
        const long long far = open.top().first;
        const int at = open.top().second;
        open.pop();
        for (const auto &edge : edges[at])
            if (far + edge.second < distance[edge.first])
                open.push({distance[edge.first] = far + edge.second, edge.first});
    }
    cout << distance.back() << "\n";
}
