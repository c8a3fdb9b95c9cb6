// The papers' presets without padding, for AVX-512. Rows are time-major, longest sequence first.
#include <immintrin.h>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>
using namespace std;
typedef __m512 V; typedef __mmask16 K; typedef vector<int> Ix;
#define R __restrict
#define F(i,n) for(int i=0;i<(n);i++)
#define EACH(j,n) for(int j=0;j<(n);j+=16) if(K m=mask((n)-j);true)
#define LD(p) _mm512_maskz_loadu_ps(m,p)
#define ST(p,x) _mm512_mask_storeu_ps(p,m,x)
static inline K mask(int n){return n>=16?0xffff:(1<<n)-1;}
static inline V S(float x){return _mm512_set1_ps(x);}
static inline V sig(V x){x=_mm512_min_ps(_mm512_max_ps(-x,S(-40)),S(40));V n=_mm512_roundscale_ps(x*1.44269504f,0),r=x-n*0.693147181f;
  V p=1.f+r*(1.f+r*(.5f+r*(1.f/6+r*(1.f/24+r*(1.f/120+r*(1.f/720))))));return _mm512_div_ps(S(1),1.f+_mm512_scalef_ps(p,n));}
static inline V th(V x){return 2.f*sig(x+x)-1.f;}

static thread_local vector<float*> pool[40];
static float* get(size_t n){int c=8;while((1ul<<c)<n+16)c++;float*p;
  if(pool[c].empty()){p=(float*)aligned_alloc(64,(4ul<<c)+64)+16;((int*)p)[-1]=c;}else p=pool[c].back(),pool[c].pop_back();return p;}
static void put(float*p){if(p)pool[((int*)p)[-1]].push_back(p);}

// Bits of QUICK_HALF: 1 takes the forward products in bfloat16, 2 the backward ones. Sums stay in float32.
static int HALF=getenv("QUICK_HALF")?atoi(getenv("QUICK_HALF")):0;
static inline V zip(V a,V b){return (V)_mm512_permutexvar_epi16(_mm512_set_epi16(31,15,30,14,29,13,28,12,27,11,26,10,25,9,24,8,23,7,22,6,21,5,20,4,19,3,18,2,17,1,16,0),(__m512i)_mm512_cvtne2ps_pbh(b,a));}
template<int MR,int NV,bool H> static void micro(int k,const float*a,long rs,long cs,const float*b,float*c,long ldc,K last,const float*init,long ldi){
  V s[MR][NV];
  _Pragma("GCC unroll 8") F(i,MR) _Pragma("GCC unroll 8") F(j,NV) s[i][j]=_mm512_setzero_ps();
  F(i,MR) F(j,NV) __builtin_prefetch(c+i*ldc+16*j,1);
  for(;k--;a+=cs,b+=16*NV){V w[NV];
    _Pragma("GCC unroll 8") F(j,NV) w[j]=_mm512_load_ps(b+16*j);
    _Pragma("GCC unroll 8") F(i,MR){V x=S(a[i*rs]); _Pragma("GCC unroll 8") F(j,NV) s[i][j]=H?_mm512_dpbf16_ps(s[i][j],(__m512bh)x,(__m512bh)w[j]):_mm512_fmadd_ps(x,w[j],s[i][j]);}}
  _Pragma("GCC unroll 8") F(i,MR) _Pragma("GCC unroll 8") F(j,NV){K m=j==NV-1?last:0xffff;ST(c+i*ldc+16*j,init?s[i][j]+LD(init+i*ldi+16*j):s[i][j]);}}
#define ROW(M,H) {micro<M,1,H>,micro<M,2,H>,micro<M,3,H>,micro<M,4,H>,micro<M,5,H>}
#define ALL(H) {ROW(1,H),ROW(2,H),ROW(3,H),ROW(4,H),ROW(5,H)}
static decltype(&micro<1,1,0>) kernels[2][5][5]={ALL(0),ALL(1)};
struct Packed{float*p=0;int k,n;bool half;
  template<class Fn> void panels(Fn f)const{int nv=(n+15)/16,left=(nv+4)/5;for(int j=0;left;left--){int w=(nv+left-1)/left;f(j,w);j+=16*w;nv-=w;}}
  void fill(const float*b,int k_,int n_,long rs,long cs,bool h){half=h;k=h?(k_+1)/2:k_;n=n_;p=get((size_t)k*(n+15));
    panels([&](int j,int w){float*o=p+(long)j*k;V z=_mm512_setzero_ps();
      __m512i at=_mm512_mullo_epi32(_mm512_set_epi32(15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0),_mm512_set1_epi32(cs));
      F(v,w){K m=mask(n-j-16*v);auto row=[&](int i){const float*q=b+i*rs+(j+16*v)*cs;return i>=k_?z:cs==1?LD(q):_mm512_mask_i32gather_ps(z,m,at,q,4);};
        F(i,k)_mm512_store_ps(o+(i*w+v)*16,h?zip(row(2*i),row(2*i+1)):row(i));}});}};
static void tiles(int,const float*,long,long,const Packed&,float*,long,const float*,long);
static void gemm(int M,const float*a,long rs,long cs,const Packed&b,float*c,long ldc,const float*init,long ldi){
  if(b.half&&cs==1){int n=2*b.k,ld=(b.k+15)/16*16|16;float*t=get(100*ld+16);
    for(int i0=0;i0<M;i0+=100){int r=min(100,M-i0);F(i,r){const float*x=a+(i0+i)*rs;
      for(int j=0;j<n;j+=32)*(V*)(t+i*ld+j/2)=(V)_mm512_cvtne2ps_pbh(_mm512_maskz_loadu_ps(mask(max(0,n-j-16)),x+j+16),_mm512_maskz_loadu_ps(mask(n-j),x+j));}
      tiles(r,t,ld,1,b,c+i0*ldc,ldc,init?init+i0*ldi:0,ldi);}put(t);}
  else tiles(M,a,rs,cs,b,c,ldc,init,ldi);}
static void tiles(int M,const float*a,long rs,long cs,const Packed&b,float*c,long ldc,const float*init,long ldi){
  for(int i0=0;i0<M;i0+=100)b.panels([&](int j,int w){int end=min(M,i0+100);
    for(int i=i0;i<end;){int r=end-i==6||end-i==7?end-i-3:min(5,end-i);
      kernels[b.half][r-1][w-1](b.k,a+i*rs,rs,cs,b.p+(long)j*b.k,c+i*ldc+j,ldc,mask(b.n-j-16*(w-1)),init?init+i*ldi+j:0,ldi);i+=r;}});}
// g[n,k] += dy^T x
static void outer(int M,const float*dy,int n,const float*x,int k,float*g){
  bool h=HALF&2;int parts=h?(M+223)/224:(M+127)/128;for(int i=0;parts;parts--){int r=(M-i)/parts;Packed b;b.fill(x+(long)i*k,r,k,k,1,h);
    const float*a=dy+(long)i*n;float*t=0;int ld=n;
    if(h){ld=(n+15)/16*16|16;t=get(b.k*ld);F(q,b.k)EACH(j,n)*(V*)(t+q*ld+j)=zip(LD(a+2*q*n+j),2*q+1<r?LD(a+(2*q+1)*n+j):S(0));a=t;}
    else if(n%128==0){ld=n+16;t=get(r*ld);F(q,r)memcpy(t+q*ld,a+q*n,4*n);a=t;}
    tiles(n,a,1,ld,b,g,k,g,k);put(b.p);put(t);i+=r;}}
static void colsum(int M,const float*R d,int n,float*R g){F(i,M)F(j,n)g[j]+=d[(long)i*n+j];}

struct Mat{float*v=0,*g=0;int r=0,c=0;Packed fw,bw;bool fixed=false;
  float*G(){if(!g)g=get((size_t)r*c),memset(g,0,4ul*r*c);return g;}
  Packed&Fw(){if(!fw.p)fw.fill(v,c,r,1,c,HALF&1&&c%2==0);return fw;} Packed&Bw(){if(!bw.p)bw.fill(v,r,c,c,1,HALF&2&&r%2==0);return bw;}};
struct Lay{Ix len,n,off;int rows=0;
  Lay(const Ix&l,int by){for(int x:l)if(x>by)len.push_back(x-by);
    F(t,len.empty()?0:len[0]){int c=0;for(int x:len)c+=x>t;n.push_back(c);off.push_back(rows);rows+=c;}}
  int at(int s,int t)const{return s<(int)len.size()&&t>=0&&t<len[s]?off[t]+s:-1;}
  template<class Fn> Ix map(Fn f)const{Ix o;o.reserve(rows);F(t,(int)n.size())F(s,n[t])o.push_back(f(s,t));return o;}
  Ix from(const Lay&o,int by)const{return map([&](int s,int t){return o.at(s,t+by);});}};
struct Piece{Mat*m;Ix at;int first=0,cols=0;};
struct Net{deque<Mat> mats;deque<Lay> lays;map<string,Mat> P;vector<float*> held;vector<pair<Mat*,function<void()>>> tape;
  vector<pair<Mat*,Ix>> outs;uint64_t seed;bool drop;
  ~Net(){for(auto p:held)put(p);for(auto&m:mats)put(m.g);for(auto&[_,m]:P)put(m.fw.p),put(m.bw.p);}
  float*buf(size_t n){held.push_back(get(n));return held.back();}
  Mat*mat(int r,int c){mats.emplace_back();Mat*m=&mats.back();m->r=r;m->c=c;m->v=buf((size_t)r*c);return m;}
  Mat*p(const string&s){auto i=P.find(s);return i==P.end()?0:&i->second;}
  static void back(Mat*x,const float*d,Mat*w){outer(x->r,d,w->r,x->v,x->c,w->g);
    bool had=x->g;if(!had)x->g=get((size_t)x->r*x->c);gemm(x->r,d,w->r,1,w->Bw(),x->g,x->c,had?x->g:0,x->c);}
  Mat*linear(Mat*x,const string&s){Mat*w=p(s+".weight"),*b=p(s+".bias"),*y=mat(x->r,w->r);
    gemm(x->r,x->v,x->c,1,w->Fw(),y->v,y->c,b?b->v:0,0);
    tape.push_back({y,[=]{back(x,y->g,w);if(b)colsum(y->r,y->g,y->c,b->g);}});return y;}
  Mat*cat(int rows,vector<Piece> ps){int c=0;for(auto&q:ps)c+=q.cols=q.cols?q.cols:q.m->c;Mat*y=mat(rows,c);
    F(i,rows){float*o=y->v+(long)i*c;for(auto&q:ps){int r=q.at.empty()?i:q.at[i];
      if(r<0)memset(o,0,4*q.cols);else{float*x=q.m->v+(long)r*q.m->c+q.first;EACH(j,q.cols)ST(o+j,LD(x+j));}o+=q.cols;}}
    tape.push_back({y,[=]{for(auto&q:ps)if(!q.m->fixed)q.m->G();F(i,rows){float*o=y->g+(long)i*c;for(auto&q:ps){int r=q.at.empty()?i:q.at[i];
      if(r>=0&&!q.m->fixed){float*x=q.m->g+(long)r*q.m->c+q.first;EACH(j,q.cols)ST(x+j,LD(x+j)+LD(o+j));}o+=q.cols;}}}});return y;}
  uint64_t rnd(){uint64_t z=seed+=0x9e3779b97f4a7c15;z=(z^z>>30)*0xbf58476d1ce4e5b9;z=(z^z>>27)*0x94d049bb133111eb;return z^z>>31;}
  // These two work in place: x must have no other reader, and its own backward step must not need its values.
  Mat*masked(Mat*x,K*keep,float by){int n=x->r*x->c;EACH(j,n)ST(x->v+j,_mm512_maskz_mul_ps(keep[j/16],LD(x->v+j),S(by)));
    tape.push_back({0,[=]{if(x->g)EACH(j,n)ST(x->g+j,_mm512_maskz_mul_ps(keep[j/16],LD(x->g+j),S(by)));}});return x;}
  Mat*dropout(Mat*x,float rate){if(!drop)return x;int n=(x->r*x->c+31)/32;uint32_t*keep=(uint32_t*)buf(n);
    typedef uint64_t U __attribute__((vector_size(64)));U s;F(i,8)s[i]=rnd();
    F(i,n){U z=s+=0x9e3779b97f4a7c15;z=(z^z>>30)*0xbf58476d1ce4e5b9;z=(z^z>>27)*0x94d049bb133111eb;z^=z>>31;
      keep[i]=_mm512_cmpge_epu16_mask((__m512i)z,_mm512_set1_epi16((short)lround(rate*65536)));}
    return masked(x,(K*)keep,1/(1-rate));}
  Mat*relu(Mat*x){int n=x->r*x->c;K*keep=(K*)buf(n/32+1);EACH(j,n)keep[j/16]=_mm512_cmp_ps_mask(LD(x->v+j),S(0),_CMP_GT_OQ);return masked(x,keep,1);}
  Mat*norm(Mat*x,const string&s){Mat*w=p(s+".weight"),*b=p(s+".bias"),*y=mat(x->r,x->c);int c=x->c;float*st=buf(2*x->r);
    F(i,x->r){float*a=x->v+(long)i*c,*o=y->v+(long)i*c;V t=S(0);EACH(j,c)t+=LD(a+j);float mu=_mm512_reduce_add_ps(t)/c;t=S(0);
      EACH(j,c){V d=_mm512_maskz_sub_ps(m,LD(a+j),S(mu));t+=d*d;}float r=1/sqrtf(_mm512_reduce_add_ps(t)/c+1e-5f);st[2*i]=mu;st[2*i+1]=r;
      EACH(j,c)ST(o+j,(LD(a+j)-mu)*r*LD(w->v+j)+LD(b->v+j));}
    tape.push_back({y,[=]{x->G();F(i,x->r){float*a=x->v+(long)i*c,*d=y->g+(long)i*c,*o=x->g+(long)i*c,mu=st[2*i],r=st[2*i+1];V s1=S(0),s2=S(0);
      EACH(j,c){V h=(LD(a+j)-mu)*r,e=LD(d+j),q=e*LD(w->v+j);s1+=q;s2+=q*h;ST(w->g+j,LD(w->g+j)+e*h);ST(b->g+j,LD(b->g+j)+e);}
      float m1=_mm512_reduce_add_ps(s1)/c,m2=_mm512_reduce_add_ps(s2)/c;
      EACH(j,c)ST(o+j,LD(o+j)+r*(LD(d+j)*LD(w->v+j)-m1-(LD(a+j)-mu)*r*m2));}}});return y;}
  Mat*lstm(Mat*x,const Lay*L,const string&name){int H=p(name+".rightward.weight_hh_l0")->c,M=x->r,T=L->n.size(),W=4*H;Mat*y=mat(M,2*H);
    F(dir,2){string s=name+(dir?".leftward.":".rightward.");Mat*wi=p(s+"weight_ih_l0"),*wh=p(s+"weight_hh_l0"),*bi=p(s+"bias_ih_l0"),*bh=p(s+"bias_hh_l0");
      float*g=buf((size_t)M*W),*C=buf((size_t)M*H),*hp=buf((size_t)M*H),*b=buf(W);F(j,W)b[j]=bi->v[j]+bh->v[j];
      gemm(M,x->v,x->c,1,wi->Fw(),g,W,b,0);
      F(u,T){int t=dir?T-1-u:u,tp=dir?t+1:t-1,n=L->n[t],np=u?min(n,L->n[tp]):0;long o=L->off[t],op=u?L->off[tp]:0;
        F(i,n)EACH(j,H)ST(hp+(o+i)*H+j,i<np?LD(y->v+(op+i)*2*H+dir*H+j):S(0));
        gemm(np,hp+o*H,H,1,wh->Fw(),g+o*W,W,g+o*W,W);
        F(i,n){float*a=g+(o+i)*W;EACH(j,H){V I=sig(LD(a+j)),Fo=sig(LD(a+H+j)),G=th(LD(a+2*H+j)),O=sig(LD(a+3*H+j)),c=I*G;
          if(i<np)c+=Fo*LD(C+(op+i)*H+j);ST(a+j,I);ST(a+H+j,Fo);ST(a+2*H+j,G);ST(a+3*H+j,O);ST(C+(o+i)*H+j,c);}}
        F(i,n)EACH(j,H)ST(y->v+(o+i)*2*H+dir*H+j,LD(g+(o+i)*W+3*H+j)*th(LD(C+(o+i)*H+j)));}
      tape.push_back({dir?0:y,[=]{if(!y->g)return;int B=L->len.size();float*dc=get(B*H+W);memset(dc,0,4*(B*H+W));
        for(int u=T;u--;){int t=dir?T-1-u:u,tp=dir?t+1:t-1,n=L->n[t],np=u?min(n,L->n[tp]):0;long o=L->off[t],op=u?L->off[tp]:0;
          if(u){char*q=(char*)(g+op*W);F(z,L->n[tp]*W/16)__builtin_prefetch(q+64*z,1,2);}
          F(i,n){float*a=g+(o+i)*W;EACH(j,H){V I=LD(a+j),Fo=LD(a+H+j),G=LD(a+2*H+j),O=LD(a+3*H+j),tc=th(LD(C+(o+i)*H+j)),dh=LD(y->g+(o+i)*2*H+dir*H+j),
            d=LD(dc+i*H+j)+dh*O*(1.f-tc*tc),cp=i<np?LD(C+(op+i)*H+j):S(0);
            ST(a+j,d*G*I*(1.f-I));ST(a+H+j,d*cp*Fo*(1.f-Fo));ST(a+2*H+j,d*I*(1.f-G*G));ST(a+3*H+j,dh*tc*O*(1.f-O));ST(dc+i*H+j,d*Fo);}}
          float*e=y->g+op*2*H+dir*H;gemm(np,g+o*W,W,1,wh->Bw(),e,2*H,e,2*H);}
        outer(M,g,W,hp,H,wh->g);back(x,g,wi);float*db=dc+B*H;colsum(M,g,W,db);F(j,W)bi->g[j]+=db[j],bh->g[j]+=db[j];put(dc);}});}
    return y;}
  Mat*pairs(Mat*x){Mat*y=mat(x->r,x->c/2);int n=y->r*y->c;F(i,n)y->v[i]=max(x->v[2*i],x->v[2*i+1]);
    tape.push_back({y,[=]{x->G();F(i,n){float a=x->v[2*i],b=x->v[2*i+1],s=a>b?1:a<b?0:.5f;x->g[2*i]+=s*y->g[i];x->g[2*i+1]+=(1-s)*y->g[i];}}});return y;}
  Mat*merge(Mat*x,Ix l,Ix r){int M=l.size();Mat*y=mat(M,256);float*w=buf(32*M);  // 16 heads of 16
    #define AT(p,k) (*(V*)((p)+256*(k)+16*h))
    F(i,M){float*a=x->v+l[i]*768l,*b=x->v+r[i]*768l,*t=w+32*i;
      F(h,16)t[h]=_mm512_reduce_add_ps(AT(a,0)*AT(b,1)),t[16+h]=_mm512_reduce_add_ps(AT(b,0)*AT(a,1));
      F(h,2)AT(t,0)=th(AT(t,0));F(h,16)AT(y->v,i)=t[h]*AT(b,2)+t[16+h]*AT(a,2);}
    tape.push_back({y,[=]{x->G();F(i,M){float*a=x->v+l[i]*768l,*b=x->v+r[i]*768l,*ga=x->g+l[i]*768l,*gb=x->g+r[i]*768l,*t=w+32*i;
      F(h,16){V d=AT(y->g,i);float u=_mm512_reduce_add_ps(d*AT(b,2))*(1-t[h]*t[h]),v=_mm512_reduce_add_ps(d*AT(a,2))*(1-t[16+h]*t[16+h]);
        AT(gb,2)+=t[h]*d;AT(ga,2)+=t[16+h]*d;AT(ga,0)+=u*AT(b,1);AT(gb,1)+=u*AT(a,0);AT(gb,0)+=v*AT(a,1);AT(ga,1)+=v*AT(b,0);}}}});return y;}
};
struct Sorted{Ix len,start,rank;Sorted(int n,const int*l){Ix o(n),st(n);iota(o.begin(),o.end(),0);exclusive_scan(l,l+n,st.begin(),0);
  stable_sort(o.begin(),o.end(),[&](int a,int b){return l[a]>l[b];});rank.resize(n);F(i,n)len.push_back(l[o[i]]),start.push_back(st[o[i]]),rank[o[i]]=i;}};

extern "C" {
Net*make(uint64_t seed,int drop){Net*n=new Net;n->seed=seed;n->drop=drop;return n;}
void param(Net*n,const char*s,float*v,float*g,int r,int c){Mat&m=n->P[s];m.v=v;m.g=g;m.r=r;m.c=c;}
void precision(int h){HALF=h;}
void end(Net*n){delete n;}
void forward(Net*net,int kind,int relu,float rate,float token_rate,int B,int*lens,float*vectors,int*word,int U,int*wlens,int*chars,float*logits){
  Net&N=*net;const int D=16;Sorted s(B,lens),w(U,wlens);F(l,D)N.lays.emplace_back(s.len,l);N.lays.emplace_back(w.len,0);auto&L=N.lays;Lay&C=L[D];
  auto token=[&](int i,int t){return s.start[i]+t;};auto rank=[&](int i,int t){return w.rank[word[token(i,t)]];};int M=L[0].rows;
  Mat*ch=N.lstm(N.cat(C.rows,{{N.p("words.spelling.embed.weight"),C.map([&](int i,int t){return chars[w.start[i]+t];})}}),&C,"words.spelling.lstm");int H=ch->c/2;
  Mat*sp=N.cat(M,{{ch,L[0].map([&](int i,int t){int r=rank(i,t);return C.at(r,C.len[r]-1);}),0,H},{ch,L[0].map([&](int i,int t){return C.at(rank(i,t),0);}),H,H}});
  N.mats.emplace_back();Mat*in=&N.mats.back();in->v=vectors;in->c=768;in->fixed=true;
  Mat*x=N.linear(N.dropout(N.cat(M,{{N.lstm(N.dropout(sp,rate),&L[0],"words.sequence")},{in,L[0].map(token)}}),rate),"words.reduce");
  vector<Mat*> h(D);
  if(kind==0){h[0]=N.dropout(N.lstm(N.dropout(x,token_rate),&L[0],"decoder.context"),rate);Mat*pool=N.pairs(h[0]);string q="decoder.steps.0.";
    for(int l=1;l<D;l++){Mat*a=N.linear(N.norm(h[l-1],q+"norm"),q+"query_key_value");if(relu)N.relu(a);
      a=N.linear(N.merge(a,L[l].from(L[l-1],0),L[l].from(L[l-1],1)),q+"join_heads");
      h[l]=N.relu(N.linear(N.cat(a->r,{{a},{pool,L[l].from(L[0],0)},{pool,L[l].from(L[0],l)}}),q+"feed_forward"));}
  }else{string q=kind==1?"decoder.":"decoder.upward.";
    auto read=[&](Mat*a,int l){return N.dropout(N.lstm(N.dropout(a,rate),&L[l],q+"lstms.0"),rate);};
    F(l,D)h[l]=read(N.norm(l?N.linear(N.cat(L[l].rows,{{h[l-1],L[l].from(L[l-1],0)},{h[l-1],L[l].from(L[l-1],1)}}),q+"convolution"):x,q+"norm"),l);
    if(kind==2){h[D-1]=N.cat(L[D-1].rows,{{h[D-1]},{h[D-1],Ix(L[D-1].rows,-1)}});
      for(int l=D-2;l>=0;l--){Mat*a=read(N.norm(N.linear(N.cat(L[l].rows,{{h[l+1],L[l].from(L[l+1],-1)},{h[l+1],L[l].from(L[l+1],0)}}),"decoder.convolution"),"decoder.norm"),l);
        h[l]=N.cat(a->r,{{h[l]},{a,L[l].map([&](int i,int t){return L[l].len[i]>1?L[l].at(i,t):-1;})}});}}}
  F(l,D){Mat*o=N.linear(h[l],"classify");Ix at=L[l].map([&](int i,int t){return token(i,t)*D+l;});
    F(i,o->r)memcpy(logits+(long)at[i]*o->c,o->v+i*o->c,4*o->c);N.outs.push_back({o,at});}}
void backward(Net*n,float*d){unsigned csr=_mm_getcsr();_mm_setcsr(csr|0x8040);
  for(auto&[o,at]:n->outs){o->G();F(i,o->r)memcpy(o->g+i*o->c,d+(long)at[i]*o->c,4*o->c);}
  for(int i=n->tape.size();i--;){auto&[y,f]=n->tape[i];if(!y)f();else if(y->g)f(),put(y->g),y->g=0;}_mm_setcsr(csr);}
}
